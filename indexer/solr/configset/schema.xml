<?xml version="1.0" encoding="UTF-8"?>
<!-- tagaura/solr/documents.py says what each field holds. -->
<schema name="tagaura" version="1.7">
  <!-- A term's score is its boost times its frequency, so no shard's statistics play a part. -->
  <similarity class="solr.RawTFSimilarityFactory"/>

  <fieldType name="text" class="solr.StrField" docValues="false"/>
  <fieldType name="long" class="solr.LongPointField"/>
  <fieldType name="double" class="solr.DoublePointField"/>
  <fieldType name="bytes" class="solr.BinaryField" indexed="false" docValues="false"/>
  <fieldType name="weighted" class="solr.TextField" omitNorms="true" omitPositions="true">
    <analyzer type="index">
      <tokenizer name="whitespace"/>
      <filter name="delimitedTermFrequency"/>
    </analyzer>
    <analyzer type="query">
      <tokenizer name="whitespace"/>
    </analyzer>
  </fieldType>

  <uniqueKey>id</uniqueKey>
  <field name="id" type="text" required="true" stored="true" docValues="true"/>
  <field name="_version_" type="long" indexed="false" stored="false"/>
  <field name="row" type="long" indexed="false" stored="false"/>
  <field name="main" type="bytes"/>
  <field name="searched" type="bytes"/>
  <field name="record" type="bytes"/>
  <dynamicField name="f*" type="weighted" stored="false"/>
  <dynamicField name="t*" type="double" indexed="false" stored="false" useDocValuesAsStored="false"/>
</schema>

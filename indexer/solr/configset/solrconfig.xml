<?xml version="1.0" encoding="UTF-8"?>
<!-- A collection is written once, merged into one segment, and then only read. -->
<config>
  <luceneMatchVersion>10.3</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>

  <indexConfig>
    <ramBufferSizeMB>32</ramBufferSizeMB>
    <mergePolicyFactory class="org.apache.solr.index.TieredMergePolicyFactory">
      <int name="segmentsPerTier">40</int>
      <int name="maxMergeAtOnce">40</int>
    </mergePolicyFactory>
  </indexConfig>

  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
    <!-- Keeps the update log short. -->
    <autoCommit>
      <maxSize>256m</maxSize>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>

  <query>
    <filterCache size="128" maxRamMB="16"/>
  </query>

  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="echoParams">none</str>
      <str name="indent">false</str>
      <str name="df">id</str>
    </lst>
    <arr name="components">
      <str>query</str>
    </arr>
  </requestHandler>
</config>

"""The SolrCloud back end, which queries a generation that was published as a collection."""

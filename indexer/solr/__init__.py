"""Publishing generations to SolrCloud, and a local cluster to try it on."""

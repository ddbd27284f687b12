"""The same jobs as a competent user would write them with the usual Python libraries."""

"""Times our indexes beside other libraries."""

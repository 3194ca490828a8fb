"""What a change to a render does to a cluster, worked out offline."""

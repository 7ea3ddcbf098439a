"""What differs between the machines that Weir runs on."""

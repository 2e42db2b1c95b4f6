"""What is put under Triton, for its releases from 3.3 on."""

"""What all kernels share: the allocator, the lock, bit tricks and the choice of vector instructions."""

// Calls that do nothing, and that the kernel checker replaces with checks.

// The element at `offset` bytes into a row or a member is about to be read or written.
void __oxcl_expect_in_array(long offset, long element_size, long length) {}

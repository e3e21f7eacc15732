// Work-item functions. A constant dimension folds to a single query.

#define BY_DIMENSION(query, beyond)                                                                                    \
    size_t get_##query(uint dimension) {                                                                               \
        size_t x = __oxcl_##query(0), y = __oxcl_##query(1), z = __oxcl_##query(2);                                    \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : beyond;                                  \
    }
BY_DIMENSION(global_id, 0)
BY_DIMENSION(local_id, 0)
BY_DIMENSION(group_id, 0)
BY_DIMENSION(global_offset, 0)
BY_DIMENSION(global_size, 1)
BY_DIMENSION(local_size, 1)
BY_DIMENSION(enqueued_local_size, 1)
BY_DIMENSION(num_groups, 1)

uint get_work_dim(void) { return __oxcl_work_dim(); }

size_t get_global_linear_id(void) {
    size_t x = __oxcl_global_id(0) - __oxcl_global_offset(0);
    size_t y = __oxcl_global_id(1) - __oxcl_global_offset(1);
    size_t z = __oxcl_global_id(2) - __oxcl_global_offset(2);
    return (z * __oxcl_global_size(1) + y) * __oxcl_global_size(0) + x;
}

size_t get_local_linear_id(void) { return __oxcl_linear_local_id(0); }

static size_t items_in_group(void) { return __oxcl_local_size(0) * __oxcl_local_size(1) * __oxcl_local_size(2); }

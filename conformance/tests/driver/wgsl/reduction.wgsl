@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;

var<workgroup> partial: array<u32, 256>;

@compute @workgroup_size(256)
fn reduction(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32,
             @builtin(workgroup_id) group: vec3u) {
    partial[lane] = values[id.x];
    workgroupBarrier();
    for (var step = 128u; step > 0; step >>= 1) {
        if lane < step { partial[lane] += partial[lane + step]; }
        workgroupBarrier();
    }
    if lane == 0 { sums[group.x] = partial[0]; }
}

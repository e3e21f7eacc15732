@group(1) @binding(0) var<storage, read_write> totals: array<atomic<u32>, 256>;
@group(0) @binding(5) var<storage, read> values: array<u32>;

var<workgroup> counts: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn histogram(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var i = 0u; i < 16; i++) { atomicAdd(&counts[values[id.x * 16 + i] & 255], 1u); }
    workgroupBarrier();
    atomicAdd(&totals[lane], atomicLoad(&counts[lane]));
}

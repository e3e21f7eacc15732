const TILE = 16u;

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;

var<workgroup> left: array<array<f32, TILE>, TILE>;
var<workgroup> right: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn product(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) at: vec3u,
           @builtin(num_workgroups) groups: vec3u) {
    let n = groups.x * TILE;
    var sum = 0.0;
    for (var start = 0u; start < n; start += TILE) {
        left[at.y][at.x] = a[id.y * n + start + at.x];
        right[at.y][at.x] = b[(start + at.y) * n + id.x];
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) { sum += left[at.y][k] * right[k][at.x]; }
        workgroupBarrier();
    }
    c[id.y * n + id.x] = sum;
}

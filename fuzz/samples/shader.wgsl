// Many of the language's forms, close together.
struct Item { turn: mat2x2f, place: vec3f, weights: array<f32, 3> }
struct Items { count: atomic<u32>, list: array<Item> }
@group(0) @binding(0) var<storage, read_write> items: Items;
@group(0) @binding(1) var<uniform> scale: vec4f;
override limit: u32 = 9;
const steps = array(1, 2, 4);
var<workgroup> sums: array<i32, 64>;
var<private> calls = 0u;

fn weigh(item: Item, total: ptr<function, f32>) -> vec2f {
    calls++;
    *total += dot(item.place, scale.xyz) * item.weights[calls % 3];
    return transpose(item.turn) * clamp(item.place.xy, vec2(0.0), scale.zw);
}

@compute @workgroup_size(64) fn k(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) at: u32) {
    var total = 0.0;
    for (var i = id.x; i < min(limit, arrayLength(&items.list)); i += 2u) {
        switch i & 3 {
            case 0, 1: { continue; }
            default: { items.list[i].place.y = length(weigh(items.list[i], &total)); }
        }
    }
    sums[at] = i32(sqrt(total)) << u32(steps[at % 3]);
    workgroupBarrier();
    atomicAdd(&items.count, countOneBits(bitcast<u32>(sums[63 - at] / sums[0])));
}

typedef struct {
    float4 position;
    int tags[2];
} Particle;

constant int table[3] = {10, 20, 30};

float weigh(Particle particle, float scale) {
    float4 scaled = particle.position * scale;
    return scaled.x + scaled.w;
}

kernel void k(global int *data, int count) {
    local int shared[4];
    size_t own = get_local_id(0);
    Particle particle = {(float4)(own, 2, 3, 4), {data[get_global_id(0)], table[own % 3]}};
    shared[own] = weigh(particle, 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (int i = 0; i < 4; i++) {
        int own = shared[i];
        if (own > 12)
            break;
        sum += own;
    }
    data[get_global_id(0)] = sum;
}

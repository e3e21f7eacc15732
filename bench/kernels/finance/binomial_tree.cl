// American puts on a binomial tree: one group for each option, one work-item for each leaf.
//> let options=400 steps=126
//> global options*steps+options
//> local steps+1
//> tolerance 1e-3
//> in options: float random 80 120, float random 80 120, float random 0.25 2, float random 0.1 0.5
//> out options: float
//> scratch steps+1: float
//> value int steps

#define RATE 0.02f

__kernel void binomial_tree(__global const float4 *options, __global float *prices, __local float *values, int steps)
{
    const int node = get_local_id(0);
    const float4 option = options[get_group_id(0)];
    const float strike = option.y, dt = option.z / steps, move = option.w * sqrt(dt);
    const float up = exp(move), down = 1.0f / up, growth = exp(RATE * dt);
    const float p = (growth - down) / (up - down);

    float price = option.x * exp(move * (2 * node - steps));
    values[node] = fmax(strike - price, 0.0f);
    for (int level = steps; level > 0; level--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float held = 0.0f;
        if (node < level)
            held = (p * values[node + 1] + (1.0f - p) * values[node]) / growth;
        barrier(CLK_LOCAL_MEM_FENCE);
        price *= up;
        if (node < level)
            values[node] = fmax(held, strike - price);
    }
    if (node == 0)
        prices[get_group_id(0)] = values[0];
}

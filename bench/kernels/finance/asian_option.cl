// Monte Carlo paths for an option on the average price.
//> let paths=16384
//> global paths
//> local 256
//> tolerance 2e-3
//> in paths: uint random 1 4294967296
//> out paths: float
//> value float 100, float 95, float 0.03, float 0.25, float 1, uint 48

typedef struct {
    float spot, strike, rate, volatility, years;
    uint steps;
} Contract;

float uniform_open(uint *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 9) + 0.5f) * (1.0f / 8388608.0f);
}

float gaussian(uint *state)
{
    float radius = sqrt(-2.0f * log(uniform_open(state)));
    return radius * cos(2.0f * M_PI_F * uniform_open(state));
}

__kernel void asian_option(__global const uint *seeds, __global float *payoffs, Contract c)
{
    uint state = seeds[get_global_id(0)];
    float dt = c.years / c.steps;
    float drift = (c.rate - 0.5f * c.volatility * c.volatility) * dt;
    float price = c.spot, total = 0.0f;
    for (uint t = 0; t < c.steps; t++) {
        price *= exp(drift + c.volatility * sqrt(dt) * gaussian(&state));
        total += price;
    }
    payoffs[get_global_id(0)] = exp(-c.rate * c.years) * max(total / c.steps - c.strike, 0.0f);
}

// Fifty steps of Hodgkin-Huxley neurons.
//> let n=12007
//> global n
//> local 64
//> tolerance 1e-3
//> inout n: float random -70 -62, float[3] random 0.1 0.3
//> value float 0.005
//> value uint 50
//> value uint n

typedef struct {
    float voltage, m, h, n;
} Neuron;

float relaxed(float gate, float opening, float closing, float dt) { return gate + dt * (opening * (1 - gate) - closing * gate); }

__kernel void spiking_cells(__global Neuron *neurons, float dt, uint steps, uint count)
{
    uint id = get_global_id(0);
    if (id >= count)
        return;
    Neuron c = neurons[id];
    for (uint step = 0; step < steps; step++) {
        float v = c.voltage + 65;
        c.m = relaxed(c.m, 0.1f * (25 - v) / expm1((25 - v) / 10), 4 * exp(-v / 18), dt);
        c.h = relaxed(c.h, 0.07f * exp(-v / 20), 1 / (exp((30 - v) / 10) + 1), dt);
        c.n = relaxed(c.n, 0.01f * (30 - v) / expm1((30 - v) / 10), 0.125f * exp(-v / 80), dt);
        c.voltage -= dt * (120 * pown(c.m, 3) * c.h * (v - 115) + 36 * pown(c.n, 4) * (v + 12) + 0.3f * (v - 10.6f));
    }
    neurons[id] = c;
}

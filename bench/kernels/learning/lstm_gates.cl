// The pointwise part of an LSTM cell.
//> let batch=500 hidden=650
//> global batch*hidden
//> local 256
//> in batch*hidden*4: float random -3 3
//> in hidden*4: float random -1 1
//> inout batch*hidden: float random -1 1
//> out batch*hidden: float
//> value int hidden
//> value int batch*hidden

float sigmoid(float x) { return 1.0f / (1.0f + exp(-x)); }

__kernel void lstm_gates(__global const float *gates, __global const float *bias, __global float *cell,
                         __global float *state, const int hidden, const int total)
{
    for (int index = get_global_id(0); index < total; index += get_global_size(0)) {
        const int sample = index / hidden, unit = index % hidden;
        __global const float *g = gates + sample * 4 * hidden;
        const float input = sigmoid(g[unit] + bias[unit]);
        const float forget = sigmoid(g[hidden + unit] + bias[hidden + unit]);
        const float candidate = tanh(g[2 * hidden + unit] + bias[2 * hidden + unit]);
        const float output = sigmoid(g[3 * hidden + unit] + bias[3 * hidden + unit]);
        cell[index] = forget * cell[index] + input * candidate;
        state[index] = output * tanh(cell[index]);
    }
}

// The logarithm of the energy in triangular bands of each frame's spectrum.
//> let frames=2003 bins=257 bands=40
//> global bands frames
//> in frames*bins: float2 random -1 1
//> in bands+2: int ramp 0 6
//> out frames*bands: float
//> value int bins

__kernel void mel_bands(__global const float2 *spectra, __constant int *edges, __global float *energies, int bins)
{
    int band = get_global_id(0), frame = get_global_id(1), low = edges[band], peak = edges[band + 1], high = edges[band + 2];
    float sum = 1e-6f;
    for (int k = low + 1; k < high; k++) {
        float2 z = spectra[frame * bins + k];
        sum += dot(z, z) * (k <= peak ? (float)(k - low) / (peak - low) : (float)(high - k) / (high - peak));
    }
    energies[frame * get_global_size(0) + band] = 10 * log10(sum);
}

// Sketches of documents: the least value of each of 64 hash functions over a document's words.
//> let documents=1501 words=documents*120
//> global 64 documents
//> in words: uint random 0 4e9
//> in documents+1: uint sorted 0 words
//> in 64: ulong2 random 0 1e19
//> out documents*64: uint

__kernel void min_hashes(__global const uint *words, __global const uint *starts, __constant ulong2 *keys,
                         __global uint *sketches)
{
    size_t function = get_global_id(0), document = get_global_id(1);
    uint least = UINT_MAX;
    for (uint w = starts[document]; w < starts[document + 1]; w++)
        least = min(least, (uint)((keys[function].x * words[w] + keys[function].y) >> 32));
    sketches[document * 64 + function] = least;
}

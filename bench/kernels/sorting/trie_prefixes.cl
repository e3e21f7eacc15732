// The longest matching prefix of each address, in a trie that takes four bits a level.
//> let n=400009 nodes=3001
//> global n
//> local 64
//> in nodes: ushort[16] random 0 nodes, int random -3 20
//> in n: uint random 0 4e9
//> out n: int
//> value uint n

typedef struct {
    ushort children[16];
    int port;
} Node;

__kernel void trie_prefixes(__global const Node *trie, __global const uint *addresses, __global int *ports, uint count)
{
    size_t id = get_global_id(0);
    if (id >= count)
        return;
    __global const Node *node = trie;
    int port = 0;
    for (int shift = 28; shift >= 0; shift -= 4) {
        node = trie + node->children[addresses[id] >> shift & 15];
        if (node->port < 0)
            break;
        port = node->port;
    }
    ports[id] = port;
}

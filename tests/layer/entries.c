/* Gives the layer's entry reader each byte string on stdin. Prints its verdict and its digest. */
#include "blake2b.h"
#include "entry.h"

int main(void) {
    for (uint64_t size; fread(&size, sizeof size, 1, stdin);) {
        unsigned char *data = malloc(size), digest[DIGEST_SIZE];
        if (fread(data, 1, size, stdin) != size)
            return 1;
        Entry *entry = entry_read((Span){data, size});
        printf("%d ", entry != NULL);
        blake2b(data, size, digest);
        for (int i = 0; i < DIGEST_SIZE; i++)
            printf("%02x", digest[i]);
        printf("\n");
        entry_free(entry);
        free(data);
    }
    return 0;
}

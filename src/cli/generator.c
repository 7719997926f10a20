/* Seeded random numbers. */
#include "generator.h"

#include <stdlib.h>

generator generator_from(uint64_t seed)
{
    /* Spreads neighbouring seeds over the 48 bits of state. */
    uint64_t bits = (seed + 1) * UINT64_C(0x9E3779B97F4A7C15) >> 16;
    return (generator){
        {(unsigned short)bits, (unsigned short)(bits >> 16), (unsigned short)(bits >> 32)}};
}

uint64_t seed_for(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

int64_t draw_below(generator *source, int64_t limit)
{
    return nrand48(source->state) * limit >> 31;
}

double draw_signed(generator *source)
{
    return 2 * erand48(source->state) - 1;
}

/* Floyd's sampling, with each new number swapped into a random place. */
void draw_distinct(generator *source, int limit, int count, int *chosen)
{
    for (int taken = 0; taken < count; taken++) {
        int top = limit - count + taken;
        int number = (int)draw_below(source, top + 1);
        for (int i = 0; i < taken; i++)
            number = chosen[i] == number ? top : number;
        int place = (int)draw_below(source, taken + 1);
        chosen[taken] = number;
        chosen[taken] = chosen[place];
        chosen[place] = number;
    }
}

/* The version, which the build passes in. */
#include <bilevel/info.h>

const char *bl_version(void)
{
    return BILEVEL_VERSION;
}

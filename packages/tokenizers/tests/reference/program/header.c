/* The C header is valid C. */
#include <spoke/tokenizers.h>

/* Alone in its object, so that a program's own main takes its place. */
#include <weft/generator.h>

int main(int argc, char **argv)
{
    return wf_generator_main(argc, argv);
}

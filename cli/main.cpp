#include "cli/cli.h"

int main(int argc, char** argv) { return fakenpu::run_cli(argc, argv); }

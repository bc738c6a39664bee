/* A library that is no plugin, but that one depends on. */
float helper_addend(void) { return 3; }

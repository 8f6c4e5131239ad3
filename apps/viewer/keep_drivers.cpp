// Mesa's driver keeps a few blocks in its globals. Were it unloaded with the window, LeakSanitizer would take them for
// leaks; so under the sanitizers libraries stay loaded, and every other leak is still found.

#ifdef DRFT_SANITIZED
extern "C" int dlclose(void*) {
    return 0;
}
#endif

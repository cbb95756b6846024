//go:build cgo

#define _GNU_SOURCE
#ifndef _WIN32
#include <dlfcn.h>
#endif

// libsrt writes to standard error by itself, at every try that fails. It is FFmpeg that links it, if anything does.
void weft_silence_srt(void) {
#ifndef _WIN32
	const int only_emergencies = 0;
	void (*set_log_level)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "srt_setloglevel");
	if (set_log_level)
		set_log_level(only_emergencies);
#endif
}

# Build with micsim's commands on the PATH, then run ./host.
all: host sink

host: host.c
	mic-cc -g $< -lcoi_host -o $@

sink: sink.c
	mic-cc -mmic -g $< -lcoi_device -rdynamic -o $@

# After `eval "$(micsim env)"`: `make run`, or `make clean run OFFLOAD=-qno-offload` for the host.

CC = icc
AR = xiar
OFFLOAD = -offload-option,mic,compiler,"-fimf-precision=high -opt-streaming-stores always"
CFLAGS = -O3 -xHost -std=gnu99 -openmp -restrict -ansi-alias -fp-model precise -vec-report1 \
	-Wall -wd161,3180 $(OFFLOAD)

heat: main.o libheat.a
	$(CC) $(CFLAGS) -o $@ main.o -L. -lheat -lm

libheat.a: slab.o stencil.o
	$(AR) -qoffload-build rcs $@ $^

stencil.o: CFLAGS += -offload-attribute-target=mic
main.o slab.o stencil.o: heat.h

run: heat
	MIC_ENV_PREFIX=MIC MIC_OMP_NUM_THREADS=8 MIC_USE_2MB_BUFFERS=64K OFFLOAD_INIT=on_start ./heat

clean:
	rm -f heat *.o *.a

.PHONY: run clean

# After `eval "$(micsim env)"`: `make run`, or `make clean run OFFLOAD=-qno-offload` for the host.

CXX = icpc
OFFLOAD = -qoffload=mandatory -qoffload-option,mic,compiler,"-fp-model source"
CXXFLAGS = -O2 -g -xHost -std=c++11 -qopenmp -ipo -no-prec-div -fno-alias -Wall \
	-diag-disable 161,2568 $(OFFLOAD)

nbody: main.o libforces.so
	$(CXX) $(CXXFLAGS) -o $@ main.o -L. -lforces -Wl,-rpath,'$$ORIGIN' -static-intel

libforces.so: forces.cpp forces.h
	$(CXX) $(CXXFLAGS) -shared -fPIC -o $@ $<

main.o: engine.h forces.h

run: nbody
	MIC_ENV_PREFIX=PHI PHI_KMP_AFFINITY=scatter PHI_KMP_PLACE_THREADS=2c,2t ./nbody

clean:
	rm -f nbody *.o *.so

.PHONY: run clean

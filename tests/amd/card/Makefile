# make OUT=FOLDER builds FOLDER/card.so. It needs a processor with AVX2.
CXXFLAGS = -std=gnu++20 -O2 -ftree-vectorize -fvect-cost-model=dynamic -march=x86-64-v3 \
	-fPIC -fvisibility=hidden -fno-strict-aliasing -fno-math-errno -fno-trapping-math \
	-ffp-contract=off -Wall -Wextra -Werror -Wno-maybe-uninitialized

$(OUT)/card.so: $(patsubst %.cpp,$(OUT)/%.o,$(wildcard *.cpp))
	$(CXX) -shared -o $@.new $^ && mv $@.new $@

$(OUT)/%.o: %.cpp $(wildcard *.h) Makefile
	$(CXX) $(CXXFLAGS) -c -o $@ $<

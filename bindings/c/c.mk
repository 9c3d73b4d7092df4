# The thin libraries that programs link.

THIN_LDFLAGS = -shared -Wl,-soname,$(@F),-z,nodelete,-z,defs $(LDFLAGS) -ldl -lm -pthread

lib: $(BUILD)/lib/libmpi_abi.so.1 $(BUILD)/lib/libmpi_abi.so

$(BUILD)/lib/libmpi_abi.so.1: $(GENERATED)/standard.o $(OBJ)/bindings/c/loader.o $(OBJ)/capi/c/native.o $(GENERATED)/exports.map
	@mkdir -p $(@D)
	$(CC) -o $@ $(filter %.o,$^) -Wl,--version-script=$(GENERATED)/exports.map $(THIN_LDFLAGS)

$(BUILD)/lib/libmpi_abi.so: | $(BUILD)/lib/libmpi_abi.so.1
	ln -sf libmpi_abi.so.1 $@

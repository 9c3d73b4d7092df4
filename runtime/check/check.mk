all: $(BUILD)/share/tally/valgrind.supp

$(BUILD)/share/tally/valgrind.supp: runtime/check/valgrind.supp
	install -D -m 644 $< $@

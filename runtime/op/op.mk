.PHONY: kernels check-kernels
kernels:
	$(GO) -C runtime/op/vectorgen run . -out ../vector_amd64.s -pkg op

lint: check-kernels
check-kernels: kernels
	git diff --exit-code runtime/op/vector_amd64.go runtime/op/vector_amd64.s

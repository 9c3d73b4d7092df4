package coll

import "tallympi/runtime/datatype"

type (
	barrierAlgorithm       func(p plan)
	bcastAlgorithm         func(p plan, data datatype.Buffer, root int)
	gatherAlgorithm        func(p plan, send datatype.Buffer, recv blocks, root int)
	scatterAlgorithm       func(p plan, send blocks, recv datatype.Buffer, root int)
	allgatherAlgorithm     func(p plan, send datatype.Buffer, recv blocks)
	alltoallAlgorithm      func(p plan, send, recv blocks)
	reduceAlgorithm        func(p plan, send, recv datatype.Buffer, root int)
	allreduceAlgorithm     func(p plan, send, recv datatype.Buffer)
	reduceScatterAlgorithm func(p plan, send datatype.Buffer, parts blocks, recv datatype.Buffer, overwrites bool)
	scanAlgorithm          func(p plan, send, recv datatype.Buffer, inclusive bool)
)

// rules say which algorithm runs when. Bytes are those of one rank's block, or of a reduction's whole input.
type rules struct {
	barrier       []rule[barrierAlgorithm]
	bcast         []rule[bcastAlgorithm]
	gather        []rule[gatherAlgorithm]
	scatter       []rule[scatterAlgorithm]
	allgather     []rule[allgatherAlgorithm]
	alltoall      []rule[alltoallAlgorithm]
	reduce        []rule[reduceAlgorithm]
	allreduce     []rule[allreduceAlgorithm]
	reduceScatter []rule[reduceScatterAlgorithm]
	scan          []rule[scanAlgorithm]
}

const kib = 1 << 10

func defaultRules() rules {
	return rules{
		barrier: []rule[barrierAlgorithm]{
			{needs: inter, use: barrierInter},
			{use: barrierDissemination},
		},
		bcast: []rule[bcastAlgorithm]{
			{needs: inter, use: bcastInter},
			{use: bcastBinomial},
		},
		gather: []rule[gatherAlgorithm]{
			{use: gatherDirect},
		},
		scatter: []rule[scatterAlgorithm]{
			{use: scatterDirect},
		},
		allgather: []rule[allgatherAlgorithm]{
			{use: allgatherDirect},
		},
		alltoall: []rule[alltoallAlgorithm]{
			{needs: inPlace, use: alltoallSwap},
			{use: alltoallDirect},
		},
		reduce: []rule[reduceAlgorithm]{
			{needs: inter, use: reduceInter},
			{use: reduceTree},
		},
		allreduce: []rule[allreduceAlgorithm]{
			{needs: inter, use: allreduceInter},
			{use: allreduceDoubling},
		},
		reduceScatter: []rule[reduceScatterAlgorithm]{
			{needs: inter, use: reduceScatterInter},
			{use: reduceScatterAtRoot},
		},
		scan: []rule[scanAlgorithm]{
			{use: scanDoubling},
		},
	}
}

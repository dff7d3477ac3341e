# The leaderboard's entries, each named as in an experiment. Run from the repository's root:
#   python benchmarks/leaderboard.py LABEL [--check]
- {label: linked, name: linked}
- {label: retrieval, name: retrieval}
- {label: langmem, name: langmem, stores: [episodic]}
- {label: mem0, name: mem0, infer: false}
- {label: agentscope, name: agentscope, mode: static_control, infer: false}
- {label: memorizz, name: memorizz}
- {label: graphiti, name: graphiti, infer: false}
- {label: mempalace, name: mempalace}
- {label: bm25, name: "benchmarks/plain_search.py:BM25"}
- {label: cosine, name: "benchmarks/plain_search.py:Cosine"}
- {label: baseline, name: baseline}
- {label: recent, name: recent}
- {label: shuffled, name: shuffled}
- {label: oracle_memory, name: oracle_memory}
- {label: full_history, name: full_history}

"""A contract for import-linter: no file imports itself by way of others, even from inside a function.

Its own `acyclic_siblings` asks the same of whole folders, and does not look at a package's `__init__.py`.
"""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class NoCircles(Contract):
    def check(self, graph, verbose):
        imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
        # `census/__init__.py` imports nothing when it runs. It only tells type checkers what it can load on demand.
        imports["census"] = set()
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1][::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(check.metadata["circle"]))

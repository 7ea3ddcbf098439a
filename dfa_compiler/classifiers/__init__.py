"""Compiles sets of regular expressions to minimal DFAs that the NIC runs by itself."""

from dfa_compiler.classifiers.classifier import Classifier, ClassifierError
from dfa_compiler.classifiers.tables import compile_classifiers

__all__ = ["Classifier", "ClassifierError", "compile_classifiers"]

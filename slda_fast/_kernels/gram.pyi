import numpy as np
from scipy.sparse import csr_matrix

def cross_products(first: csr_matrix, weights: np.ndarray, second: csr_matrix) -> np.ndarray: ...
def cluster_moments(
    matrix: csr_matrix, by_cluster: csr_matrix, first: np.ndarray, second: np.ndarray
) -> np.ndarray: ...
def mention_columns(
    counts: csr_matrix,
    lengths: csr_matrix,
    n_clauses: np.ndarray,
    parents: np.ndarray,
    is_measured: np.ndarray,
    is_column: np.ndarray,
) -> tuple[csr_matrix, csr_matrix, csr_matrix]: ...

class Patterns:
    def __init__(
        self, columns: csr_matrix, levels: np.ndarray, pattern_of_row: np.ndarray
    ) -> None: ...
    def gram(self, weights: np.ndarray, with_levels: bool) -> np.ndarray: ...
    def project(self, values: np.ndarray) -> np.ndarray: ...
    def project_entries(self, matrix: csr_matrix, values: np.ndarray) -> np.ndarray: ...
    def predict(self, coefficients: np.ndarray) -> np.ndarray: ...
    def side_squares(
        self,
        coefficients: np.ndarray,
        mentioned: csr_matrix,
        by_cluster: csr_matrix,
        weights: np.ndarray,
        squares: np.ndarray,
    ) -> np.ndarray: ...
    def score_squares(
        self,
        coefficients: np.ndarray,
        mentioned: csr_matrix,
        by_cluster: csr_matrix,
        residuals: np.ndarray,
        of_entries: np.ndarray,
        blocks: csr_matrix,
    ) -> tuple[np.ndarray, np.ndarray]: ...

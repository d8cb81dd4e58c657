"""Systems that behave in set ways, for the tests of the harness."""

import os
import threading

import numpy as np
from threadpoolctl import threadpool_info

from bench.systems.base import Adapter


class Perfect(Adapter):
    has_topics = False

    def fit(self, data):
        print("chatter")

    def predict(self, data):
        return self.corpus.y_test

    def details(self):
        threads = max(pool["num_threads"] for pool in threadpool_info())
        return {"threads": threads, "rayon": os.environ["RAYON_NUM_THREADS"]}


class Hungry(Perfect):
    def fit(self, data):
        np.ones(100_000_000, np.uint8)


class StuckInFit(Perfect):
    def fit(self, data):
        threading.Event().wait()


class StuckInPredict(Perfect):
    def predict(self, data):
        threading.Event().wait()


class Raises(Perfect):
    def fit(self, data):
        raise RuntimeError("no | topics\nhere")


class Dies(Perfect):
    def fit(self, data):
        os._exit(3)

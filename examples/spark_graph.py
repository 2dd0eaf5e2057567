"""Runs the map step of shard_graph on Apache Spark.

    shard_graph split INPUT --out documents.jsonl
    spark-submit spark_graph.py PATH_TO_SHARD_GRAPH documents.jsonl records
    shard_graph merge records/part-* --out graph.json

Every worker needs the program at that path, and the parser model.
"""

import shlex
import sys

from pyspark.sql import SparkSession


def main(program: str, documents: str, records: str) -> None:
    with SparkSession.builder.appName("kelm graph").getOrCreate() as spark:
        context = spark.sparkContext
        lines = context.textFile(documents, minPartitions=4 * context.defaultParallelism)
        # Without checkCode, the documents of a task that fails would be dropped in silence.
        lines.pipe(shlex.join([program, "--threads", "1", "map"]), checkCode=True).saveAsTextFile(
            records
        )


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])

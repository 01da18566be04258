package io.forelog.spark;

import java.util.Map;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** {@code format("forelog")}, for batch and streaming reads. Spark finds it by that name. */
public final class ForelogSource implements TableProvider, DataSourceRegister {
    /** Called by Spark. */
    public ForelogSource() {}

    @Override
    public String shortName() {
        return "forelog";
    }

    @Override
    public StructType inferSchema(CaseInsensitiveStringMap options) {
        return LogTable.SCHEMA;
    }

    @Override
    public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> properties) {
        return new LogTable(properties);
    }
}

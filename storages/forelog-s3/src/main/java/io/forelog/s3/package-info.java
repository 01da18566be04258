/**
 * Logs on S3. With this module on the class path, {@code Forelog.open("s3://bucket/prefix")} works; programs need no
 * class from here.
 */
package io.forelog.s3;

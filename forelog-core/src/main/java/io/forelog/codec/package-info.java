/** The seam between the core and the modules that bring a compression library. It is exported to those alone. */
package io.forelog.codec;

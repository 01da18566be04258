/** This module has tests alone. Those here use real servers, and those in {@code release} guard the API and the manual. */
package io.forelog.system;

/** What Forelog's own storages and codecs have in common. It is no part of the API, and may change in any release. */
package io.forelog.storage.support;

//! Tests that generate code for machines other than the host.

<?xml version="1.0"?>
<coverage><sources><source>shop</source></sources><packages><package name="shop"><classes><class filename="cart.py"><lines><line number="1" hits="2"/><line number="2" hits="0"/></lines></class></classes></package></packages></coverage>
